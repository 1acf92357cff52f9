package vk

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

type unsafeOnly struct{}

func (unsafeOnly) Import(string) (*types.Package, error) { return types.Unsafe, nil }

// A C compiler checks each generated size, offset and constant against Khronos's headers.
func TestAgainstTheCHeaders(t *testing.T) {
	registry := os.Getenv("VULKAN_REGISTRY")
	if registry == "" && os.Getenv("CI") == "" {
		t.Skip("no Vulkan headers: run ./build.sh test")
	}
	source, err := os.ReadFile("generated.go")
	if err != nil {
		t.Fatal(err)
	}
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "", source, 0)
	if err != nil {
		t.Fatal(err)
	}
	// Only the declarations of types are needed, so errors about other files do not matter.
	pkg, _ := (&types.Config{Importer: unsafeOnly{}, IgnoreFuncBodies: true, Error: func(error) {}}).Check("vk", files, []*ast.File{file}, nil)

	var c strings.Builder
	check := func(format string, args ...any) { fmt.Fprintf(&c, "_Static_assert("+format+", \"\");\n", args...) }
	c.WriteString("#include <stddef.h>\n#include <vulkan/vulkan_core.h>\n")
	sizes := types.SizesFor("gc", "amd64")
	for _, name := range pkg.Scope().Names() {
		s, ok := pkg.Scope().Lookup(name).Type().Underlying().(*types.Struct)
		if !ok {
			continue
		}
		check("sizeof(Vk%s) == %d", name, sizes.Sizeof(s))
		var fields []*types.Var
		for f := range s.Fields() {
			fields = append(fields, f)
		}
		for i, offset := range sizes.Offsetsof(fields) {
			member := strings.ToLower(fields[i].Name()[:1]) + fields[i].Name()[1:]
			check("offsetof(Vk%s, %s) == %d && sizeof(((Vk%[1]s *)0)->%[2]s) == %[4]d", name, member, offset, sizes.Sizeof(fields[i].Type()))
		}
	}
	for _, m := range regexp.MustCompile(`(?m)^\t(\w+) += [^"\n]*// (VK_\w+)$`).FindAllStringSubmatch(string(source), -1) {
		check("%s == %s", m[2], pkg.Scope().Lookup(m[1]).(*types.Const).Val())
	}
	if n := strings.Count(c.String(), "\n"); n < 500 {
		t.Fatalf("only %d checks", n)
	}
	gcc := exec.Command("gcc", "-fsyntax-only", "-I", filepath.Join(registry, "../../../../include"), "-x", "c", "-")
	gcc.Stdin = strings.NewReader(c.String())
	if out, err := gcc.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}
