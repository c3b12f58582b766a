---
- name: boot | Arm the trial's entry
  ansible.builtin.include_role:
    name: sidelab.fleet.kernel_cmdline
  vars:
    kernel_cmdline_options: "{{ __trials_trial['config']['cmdline'] }}"
    kernel_cmdline_trial: "{{ __trials_trial['token'] }}"

- name: boot | Reboot
  ansible.builtin.include_role:
    name: sidelab.fleet.reboot

- name: boot | Prove the boot before spending time on it
  ansible.builtin.include_role:
    name: sidelab.fleet.proof
  vars:
    proof_config: "{{ __trials_trial['config'] }}"
    proof_trial: "{{ __trials_trial['token'] }}"
    proof_previous_boot_id: "{{ kernel_cmdline_result['boot_id'] }}"
    proof_stock: "{{ plan_result['stock'] }}"
