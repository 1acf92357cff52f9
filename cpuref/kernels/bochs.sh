#!/usr/bin/env bash
# Runs the kernels' tests on an emulated Skylake-X, for machines without
# AVX-512, which QEMU cannot emulate. The test program is the init process of
# Debian's kernel. `./build.sh test-avx512` calls this with a folder to work in.
set -euo pipefail

work=$1
mkdir -p "$work"/{disc,root}
if [ ! -e "$work/disc/vmlinuz" ]; then
	package=$(apt-cache depends linux-image-cloud-amd64 | awk '/Depends: linux-image/ { print $2; exit }')
	(cd "$work" && apt-get download -qq "$package" && dpkg-deb --fsys-tarfile ./*.deb | tar -xO --wildcards './boot/vmlinuz-*' >vmlinuz && mv vmlinuz disc/)
fi
CGO_ENABLED=0 go test -c -o "$work/root/init" ./harness

cd "$work"
# Calling C without cgo still links the program against the C library.
ldd root/init | grep -o '/[^ ]*' | xargs cp --parents --dereference --target-directory root
(cd root && find . | cpio --quiet -o -H newc) >disc/initrd
cp /usr/lib/ISOLINUX/isolinux.bin /usr/lib/syslinux/modules/bios/ldlinux.c32 disc/
# Bochs 2.7 misreports the size of compacted XSAVE areas, and Linux would turn AVX off.
cat >disc/isolinux.cfg <<END
default vmlinuz initrd=initrd console=ttyS0,115200 quiet mitigations=off clearcpuid=xsaves,xsavec panic=-1 reboot=t -- -test.v -test.short -test.timeout=0 -test.run=${TESTS:-TestKernels}
END
genisoimage -quiet -o disc.iso -b isolinux.bin -c boot.cat -no-emul-boot -boot-load-size 4 -boot-info-table disc
cat >bochsrc <<END
megs: 1024
cpu: model=corei7_skylake_x, ips=400000000, reset_on_triple_fault=0
ata0-master: type=cdrom, path=disc.iso, status=inserted
boot: cdrom
com1: enabled=1, mode=file, dev=serial.txt
display_library: term
sound: driver=dummy
speaker: enabled=0
log: bochs.txt
panic: action=fatal
END
rm -f serial.txt disc.iso.lock
printf 'continue\nquit\n' >debugger.txt
TERM=dumb timeout --signal KILL 3600 bochs -q -f bochsrc -rc debugger.txt </dev/null >console.txt 2>&1 || true

# The kernel panics when init ends, which can cut the output short, and gives its exit status.
tr -d '\r' <serial.txt | grep -Ev '^(\[|=== RUN)'
grep -q 'fastest kernel: avx512' serial.txt && grep -q 'kill init! exitcode=0x00000000' serial.txt && echo PASS
