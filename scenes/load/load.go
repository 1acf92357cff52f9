// Package load opens scenes, rays and hits by name.
package load

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/rtbench/scenes"
	"example.com/rtbench/scenes/city"
	"example.com/rtbench/scenes/geom"
	"example.com/rtbench/scenes/gltf"
	"example.com/rtbench/scenes/npy"
	"example.com/rtbench/scenes/obj"
	"example.com/rtbench/scenes/ply"
)

// Builtin returns the names of the generated scenes.
func Builtin() []string { return slices.Sorted(maps.Keys(city.Specs)) }

type reader func(path string, f *os.File, size int64) (*scenes.Scene, error)

// readers are the file formats, by extension.
var readers = map[string]reader{
	".gltf": readGLTF,
	".glb":  readGLTF,
	".obj":  mesh(obj.Read),
	".ply":  mesh(ply.Read),
}

// Extensions returns the file formats that can be read.
func Extensions() []string { return slices.Sorted(maps.Keys(readers)) }

// Check reports, without reading it, whether a name can stand for a scene.
func Check(name string) error {
	if _, ok := city.Specs[strings.ToLower(name)]; ok {
		return nil
	}
	if readers[strings.ToLower(filepath.Ext(name))] == nil {
		return fmt.Errorf("%s is neither a built-in scene (%s) nor a file that ends in %s",
			name, strings.Join(Builtin(), ", "), strings.Join(Extensions(), ", "))
	}
	return CheckFile(name)
}

// Scene returns a built-in scene, or the one in a file. It is valid.
func Scene(name string) (scene *scenes.Scene, err error) {
	if err := Check(name); err != nil {
		return nil, err
	}
	if spec, ok := city.Specs[strings.ToLower(name)]; ok {
		return city.Generate(strings.ToLower(name), spec)
	}
	err = withFile(name, func(f *os.File, size int64) error {
		if scene, err = readers[strings.ToLower(filepath.Ext(name))](name, f, size); err != nil {
			return err
		}
		tlas, _ := scene.Main()
		return tlas.Validate()
	})
	return scene, err
}

// mesh returns the reader of a format that holds one geometry.
func mesh(read func(io.Reader) (scenes.Geometry, error)) reader {
	return func(path string, f *os.File, _ int64) (*scenes.Scene, error) {
		g, err := read(f)
		if err != nil {
			return nil, err
		}
		if len(g.Triangles) == 0 {
			return nil, errors.New("the file has no faces")
		}
		blas := &scenes.BLAS{Name: filepath.Base(path), Geometries: []scenes.Geometry{g}}
		return scenes.Still(path, &scenes.TLAS{BLASes: []*scenes.BLAS{blas}, Instances: []scenes.Instance{scenes.Place(0, geom.Identity())}}, nil), nil
	}
}

func readGLTF(path string, f *os.File, size int64) (*scenes.Scene, error) {
	data, err := readAll(f, size)
	if err != nil {
		return nil, err
	}
	return gltf.Read(path, data, func(relative string) (data []byte, err error) {
		err = withFile(filepath.Join(filepath.Dir(path), filepath.FromSlash(relative)), func(f *os.File, size int64) error {
			data, err = readAll(f, size)
			return err
		})
		return data, err
	})
}

func readAll(f *os.File, size int64) ([]byte, error) {
	data := make([]byte, size)
	_, err := io.ReadFull(f, data)
	return data, err
}

// Rays returns the rays in a .npy file.
func Rays(path string) (set *scenes.RaySet, err error) {
	err = withFile(path, func(f *os.File, size int64) error {
		set, err = npy.ReadRays(f, size)
		return err
	})
	return set, err
}

// Hits returns the hits in a .npy file.
func Hits(path string) (hits []scenes.Hit, err error) {
	err = withFile(path, func(f *os.File, size int64) error {
		hits, err = npy.ReadHits(f, size)
		return err
	})
	return hits, err
}

// withFile opens a regular file for read, and names it in any error.
func withFile(path string, read func(f *os.File, size int64) error) (err error) {
	defer func() {
		if cause, ok := err.(*fs.PathError); ok { //nolint:errorlint // only a bare one repeats the path
			err = cause.Err
		}
		if err != nil {
			err = fmt.Errorf("%s: %w", path, err)
		}
	}()
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return errors.New("not a regular file")
	}
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	return read(f, info.Size())
}

// CheckFile reports whether a file can be opened.
func CheckFile(path string) error { return withFile(path, func(*os.File, int64) error { return nil }) }
