---
# With reboots of its own: firmware that resets to apply a change can use up a one-shot entry.
- name: boot | Bring the BIOS to the config's state
  ansible.builtin.include_role:
    name: sidelab.fleet.bios
  vars:
    bios_config: "{{ __trials_trial['config']['bios'] }}"
    bios_reboot: true
  when: plan_result['sets_bios']

- name: boot | Send the config's microcode
  ansible.builtin.include_role:
    name: sidelab.fleet.microcode
    tasks_from: prepare
  vars:
    microcode_source: "{{ __trials_trial['config']['microcode'] }}"
  when: __trials_trial['config']['microcode'] is not none

- name: boot | Arm the trial's entry
  ansible.builtin.include_role:
    name: sidelab.fleet.kernel_cmdline
  vars:
    kernel_cmdline_options: "{{ __trials_trial['config']['cmdline'] }}"
    kernel_cmdline_kernel: "{{ __trials_trial['config']['kernel'] }}"
    kernel_cmdline_microcode: "{{ microcode_result if __trials_trial['config']['microcode'] else {} }}"
    kernel_cmdline_trial: "{{ __trials_trial['token'] }}"

- name: boot | Reboot
  ansible.builtin.include_role:
    name: sidelab.fleet.reboot

- name: boot | Read the BIOS that this boot has
  ansible.builtin.include_role:
    name: sidelab.fleet.bios
    tasks_from: read
  vars:
    bios_config: "{{ __trials_trial['config']['bios'] }}"
  when: plan_result['sets_bios']

# Every trial is proven from what its runner observes. This spares the workloads of a config that never works.
- name: boot | Prove a new config before spending time on it
  ansible.builtin.include_role:
    name: sidelab.fleet.proof
  vars:
    proof_config: "{{ __trials_trial['config'] }}"
    proof_planned: true
    proof_bios: "{{ bios_reading['reading'] if plan_result['sets_bios'] else none }}"
    proof_trial: "{{ __trials_trial['token'] }}"
    proof_previous_boot_id: "{{ kernel_cmdline_result['boot_id'] }}"
    proof_stock: "{{ plan_result['stock'] }}"
  when: __trials_trial['untried']
