---
guests:
  hosts:
    initrdless:
    needs-initrd:
      layout_before: [boot-no-initrd/tasks/need_initrd.yml]
  vars:
    lab_flavour: no-initrd
    sidelab_at_once: 2
    layout_after: [boot-no-initrd/tasks/attempts.yml]
