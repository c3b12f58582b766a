---
guests:
  hosts:
    raid-bios:
      lab_flavour: raid-bios
      layout_after: [common/layout/tasks/mirrors.yml, boot-raid-bios/tasks/lost_disk.yml]
