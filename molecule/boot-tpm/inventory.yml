---
guests:
  hosts:
    tpm:
      lab_flavour: tpm
      layout_after: [boot-tpm/tasks/registers.yml]
