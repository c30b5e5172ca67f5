# shellcheck shell=bash disable=SC2154
# Sourced after setup.sh. Runs this machine's programs under Linux in Bochs, which emulates a CPU with AVX-512.

# Debian's kernel for virtual machines, unpacked and not installed.
fetch_kernel() {
  [[ ! -f $cache/bochs/vmlinuz ]] || return 0
  mkdir -p "$cache/bochs"
  (
    cd "$cache/bochs" || exit
    apt-get -qq download "$(apt-cache depends linux-image-cloud-amd64 | awk '/Depends:/ { print $2; exit }')"
    dpkg-deb --fsys-tarfile linux-image-*.deb | tar -xO --wildcards './boot/vmlinuz-*' >vmlinuz.new
    mv vmlinuz.new vmlinuz
    rm linux-image-*.deb
  )
}

# new_guest FOLDER PROGRAM...: makes FOLDER/root, a file system with a shell, the programs and their libraries.
new_guest() {
  need_packages bochs bochs-term bochsbios vgabios isolinux syslinux-common genisoimage cpio busybox-static
  fetch_kernel
  rm -rf "$1"
  mkdir -p "$1/root/bin" "$1/disc"
  cp /bin/busybox "${@:2}" "$1/root/bin"
  ldd "${@:2}" | grep -o '/[^ ]* (' | tr -d '(' | sort -u | xargs cp -L --parents -t "$1/root"
  cp /usr/lib/ISOLINUX/isolinux.bin /usr/lib/syslinux/modules/bios/ldlinux.c32 "$cache/bochs/vmlinuz" "$1/disc"
  printf 'c\nquit\n' >"$1/debugger"
  cat >"$1/bochsrc" <<END
megs: 256
display_library: term
ata0-master: type=cdrom, path=guest.iso, status=inserted
boot: cdrom
com1: enabled=1, mode=file, dev=serial.log
clock: sync=none
sound: driver=dummy
speaker: enabled=0
log: bochs.log
END
}

# boot_guest FOLDER CPU KERNEL_ARGUMENTS COMMANDS: prints what the commands print, and fails if they do.
boot_guest() (
  cd "$1" || exit
  printf '#!/bin/busybox sh\nPATH=/bin\n%s && echo The guest passed.\nbusybox sleep 1\nbusybox poweroff -f\n' "$4" >root/init
  chmod +x root/init
  (cd root && find . | cpio --quiet -o -H newc) >disc/initrd
  printf '%s\n' "default linux" "label linux" "kernel vmlinuz" \
    "append initrd=initrd console=ttyS0,115200 quiet mitigations=off cryptomgr.notests $3" >disc/isolinux.cfg
  genisoimage -quiet -o guest.iso -b isolinux.bin -no-emul-boot -boot-load-size 4 -boot-info-table disc
  : >serial.log

  # Bochs takes a power-off for a failure, so the verdict comes over the serial line.
  TERM=vt100 timeout --signal=KILL 1200 bochs-bin -q -f bochsrc -rc debugger "cpu: model=$2, ips=200000000" \
    </dev/null >screen.log 2>&1 || true
  grep -av '^\[ *[0-9]' serial.log
  grep -aq "The guest passed." serial.log
)
