---
guests:
  hosts:
    raid-uefi:
      lab_flavour: raid-uefi
      layout_after: [common/layout/tasks/mirrors.yml]
