#!/usr/bin/env bash
# Builds rtbench into bin/, and sets up in .tools/ what a command needs.
set -euo pipefail

usage() {
	cat <<'END'
usage: ./build.sh [COMMAND]

  (none)       build into bin/
  run ARGS     build, add lavapipe if no device traces rays, and `rtbench run ARGS`
  test         set up all that the tests need, then lint and test
  test-avx512  run the AVX-512 kernels' tests under Bochs, for CPUs without it
  bench ARGS   time every stage, in benchstat's format; ARGS go to `go test`
  generate     remake the assembly, the Vulkan bindings and the SPIR-V
  lavapipe     add Mesa's software Vulkan device
  embree       add the peer, bin/rtbench-embree
END
}

caller=$PWD
cd "$(dirname "${BASH_SOURCE[0]}")"
root=$PWD
tools=$root/.tools

say() { echo "build.sh: $*" >&2; }
fail() { say "$@" && exit 2; }
installer() { type -P micromamba || type -P mamba || type -P conda; }

# provide NAME PACKAGE... installs conda-forge packages in .tools/NAME, once.
provide() {
	local prefix=$tools/$1 program
	shift
	[ "$(cat "$prefix/.provided" 2>/dev/null)" = "$prefix $*" ] && return
	program=$(installer) || { say "installing $* needs micromamba, mamba or conda on the PATH" && return 1; }
	say "installing $*"
	rm -rf "$prefix"
	"$program" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2 || return 1
	echo "$prefix $*" >"$prefix/.provided"
}

# debian PROGRAM PACKAGE... installs Debian packages unless PROGRAM is there.
debian() {
	local program=$1 admin=()
	shift
	type -P "$program" >/dev/null && return
	type -P apt-get >/dev/null || fail "please install $*"
	[ "$(id -u)" = 0 ] || admin=(sudo)
	say "installing $*"
	"${admin[@]}" apt-get update -qq >&2
	"${admin[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends "$@" >/dev/null
}

go_build() {
	local version
	version=$(git describe --always --dirty 2>/dev/null || true)
	go build -trimpath -ldflags "-X example.com/rtbench/results/machine.Version=$version" -o bin/ "$@"
}

build() {
	CGO_ENABLED=0 go_build ./cmd/rtbench
	if [ -e bin/rtbench-embree ]; then embree; fi
}

lavapipe() {
	provide lavapipe mesa-lavapipe=26.2.3 libvulkan-loader=1.4.357.0 || return 1
	mkdir -p bin
	ln -sfn ../.tools/lavapipe bin/lavapipe
}

# Embree has a prefix to itself: beside other packages, the solver may pick a
# build with no native packets.
embree() {
	provide embree embree=4.4.1
	debian gcc gcc libc6-dev
	export CGO_CFLAGS="-O2 '-I$tools/embree/include'" CGO_LDFLAGS="'-L$tools/embree/lib' '-Wl,-rpath,$tools/embree/lib'"
	CGO_ENABLED=1 go_build -tags embree ./cmd/rtbench-embree
}

developer_tools() {
	provide developer libvulkan-headers=1.4.341.0 vulkan-validation-layers=1.4.341.0 glslang=16.6.0 spirv-tools=2026.4 golangci-lint=2.12.2
	export PATH=$tools/developer/bin:$PATH VULKAN_REGISTRY=$tools/developer/share/vulkan/registry/vk.xml
}

generate() {
	local source
	for source in shaders/*.{comp,rgen,rmiss,rchit}; do
		glslang --quiet --target-env vulkan1.2 -o "shaders/spirv/${source#*/}.spv" "$source"
		spirv-val --target-env vulkan1.2 "shaders/spirv/${source#*/}.spv"
	done
	go generate ./...
}

generated() { cksum shaders/spirv/* gpu/vk/generated.go cpuref/*/*_amd64.{s,go}; }

lint() {
	local before unformatted target
	before=$(generated)
	generate
	[ "$before" = "$(generated)" ] || fail "generated files were stale; commit the new ones"
	unformatted=$(gofmt -l cmd cpuref gpu harness results scenes shaders)
	[ -z "$unformatted" ] || fail "not formatted: $unformatted"
	golangci-lint run --build-tags embree
	CGO_ENABLED=0 GOOS=windows golangci-lint run
	for target in linux/amd64 linux/arm64 windows/amd64; do
		CGO_ENABLED=0 GOOS=${target%/*} GOARCH=${target#*/} go vet ./...
	done
	CGO_ENABLED=0 go vet -tags purego ./...
}

# with_everything points tests at lavapipe, the validation layer and the programs in bin/.
with_everything() {
	developer_tools
	lavapipe
	embree
	build
	export RTBENCH_TEST_BIN=$root/bin RTBENCH_VULKAN_LOADER=$tools/lavapipe/lib/libvulkan.so.1
	export VK_DRIVER_FILES=$tools/lavapipe/share/vulkan/icd.d VK_LAYER_PATH=$tools/layer
	# The layer's manifest names its library without a path.
	mkdir -p "$VK_LAYER_PATH"
	sed 's|"libVkLayer|"../developer/lib/libVkLayer|' "$tools"/developer/share/vulkan/explicit_layer.d/*validation.json >"$VK_LAYER_PATH/validation.json"
}

command=${1:-build}
shift || true
case $command in
build | lavapipe | embree)
	"$command"
	;;
run)
	build
	devices=$(bin/rtbench devices --json - || true)
	if ! grep -Eq '"(rayquery|pipeline)",?$' <<<"$devices"; then
		lavapipe || say "running without a Vulkan device that traces rays; with one of those installed, \`./build.sh lavapipe\` adds one"
	fi
	cd "$caller"
	exec "$root/bin/rtbench" run "$@"
	;;
generate)
	developer_tools
	generate
	;;
test)
	with_everything
	debian qemu-aarch64 qemu-user
	debian /usr/aarch64-linux-gnu/lib/ld-linux-aarch64.so.1 libc6-arm64-cross
	lint
	CGO_ENABLED=0 RTBENCH_VALIDATE=1 RAPID_SEED=1 go test -count=1 "$@" ./...
	;;
test-avx512)
	debian bochs bochs bochs-term bochsbios vgabios
	debian genisoimage genisoimage isolinux syslinux-common cpio
	cpuref/kernels/bochs.sh "$tools/bochs"
	;;
bench)
	with_everything
	CGO_ENABLED=0 go test -run '^$' -bench . -benchtime 1x -timeout 0 "$@" ./cmd/rtbench ./harness
	;;
help | -h | --help)
	usage
	;;
*)
	usage >&2
	exit 2
	;;
esac
