---
- name: look | Read the BIOS that this boot has
  ansible.builtin.include_role:
    name: sidelab.fleet.bios
    tasks_from: read
  vars:
    bios_config: "{{ __trials_trial['config']['bios'] }}"
  when: plan_result['sets_bios']

# Every trial is proven from what its runner observes. This spares the workloads of a config that never works.
- name: look | Prove a new config before spending time on it
  sidelab.fleet.prove:
    config: "{{ __trials_trial['config'] }}"
    planned: true
    bios: "{{ bios_reading['reading'] if plan_result['sets_bios'] else none }}"
    trial: "{{ __trials_trial['token'] }}"
    previous_boot_id: "{{ __trials_armed['boot_id'] }}"
    stock: "{{ plan_result['stock'] }}"
  # Only root can read the kernel's log, which names the options and the microcode that it rejected.
  become: "{{ (__trials_trial['reboots'] and survey_login['needs_become']) or omit }}"
  when: __trials_trial['untried']
