---
guests:
  hosts:
    twin-esps:
      lab_flavour: twin-esps
      layout_after: [common/layout/tasks/mirrors.yml]
