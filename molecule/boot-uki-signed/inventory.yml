---
guests:
  hosts:
    uki-signed:
      lab_flavour: uki
      layout_before: [boot-uki-signed/tasks/follow_advice.yml]
