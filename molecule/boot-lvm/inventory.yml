---
guests:
  hosts:
    lvm: {lab_flavour: lvm}
