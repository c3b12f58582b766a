---
description: Compile Linux from a clean tree, with one job for each CPU that the workload may use.
parameters:
  size:
    default: default
    choices: [default, small]
    description: default builds defconfig. small builds tinyconfig, for trying things out.
  tarball:
    type: file
    checksum: true
    default: ""
    description: The source. Without it the distribution's is used, which the Red Hat family does not package.
    otherwise_needs:
      files:
        /usr/src/linux-source-*.tar.*|/usr/src/linux/Kbuild: {debian: linux-source, suse: kernel-source}
needs:
  space_mib: 2500
  programs: {gcc: gcc, make: make, flex: flex, bison: bison, bc: bc, perl: perl, tar: tar, gzip: gzip, bzip2: bzip2,
             xz: {debian: xz-utils, redhat: xz, suse: xz}}
  files:
    /usr/include/stdio.h: {debian: libc6-dev, redhat: glibc-devel, suse: glibc-devel}
    /usr/include/gelf.h: {debian: libelf-dev, redhat: elfutils-libelf-devel, suse: libelf-devel}
    /usr/include/openssl/opensslv.h: {debian: libssl-dev, redhat: openssl-devel, suse: libopenssl-devel}
# Reading the tree before the first run warms the cache as well as a whole build would.
warmup: 0
repeats: 1
steps:
  linux:
    prepare: exec ./build prepare
    setup: exec ./build warm
    before: exec ./build clean
    run: exec ./build compile
metrics:
  - {name: compile time, unit: s, better: lower}
parser: timed
