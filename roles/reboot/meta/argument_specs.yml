---
argument_specs:
  main:
    short_description: Reboot a host, and wait for its new boot
    description:
      - >-
        The role refuses a host without C(sidelab_reboot_ok), and waits for at most C(sidelab_reboot_timeout). It
        registers C(reboot_result).
      - You can use this role in your own playbook.
    examples: |
      - name: Reboot the host
        ansible.builtin.include_role:
          name: sidelab.fleet.reboot
        vars:
          sidelab_reboot_ok: true
    options:
      reboot_from_boot:
        description: The host's boot id, if it has just been read. That saves one call to the host.
        type: str
      survey_login:
        description: >-
          How Sidelab logs in to the host. The role survey sets it. Without it, tasks that need root use become.
        type: dict
