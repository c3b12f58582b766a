---
guests:
  hosts:
    secure-boot:
      lab_flavour: secure-boot
      layout_after: [common/layout/tasks/secure_boot.yml]
