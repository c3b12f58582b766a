---
guests:
  hosts:
    uki:
      lab_flavour: uki
      sidelab_matrix:
        - {name: No mitigations, cmdline: mitigations=off}
        - {name: Panics, cmdline: init=/bin/false panic=1}
        - {name: Older kernel, kernel: "6.1"}
      layout_after: [boot-uki/tasks/addon.yml]
