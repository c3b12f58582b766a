---
- name: before_boot | Keep services off during the BIOS's reboots, if the change may weaken the host
  sidelab.fleet.boot_entry:
    state: guarded
  become: "{{ survey_login['needs_become'] }}"

# The BIOS gets separate reboots: firmware that resets to apply a change can use up a one-shot boot entry.
- name: before_boot | Bring the BIOS to the config's state
  ansible.builtin.include_role:
    name: sidelab.fleet.bios
  vars:
    bios_config: "{{ trials_trial['config']['bios'] }}"
    bios_reboot: true
