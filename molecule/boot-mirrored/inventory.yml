---
guests:
  hosts:
    mirrored: {lab_flavour: mirrored}
