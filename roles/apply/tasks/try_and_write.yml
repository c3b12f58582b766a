---
- name: try_and_write | Change the BIOS, in a way that a restore undoes
  ansible.builtin.include_role:
    name: sidelab.fleet.bios
    tasks_from: before_boot
  when: apply_plan['sets_bios']

- name: try_and_write | Arm the new default boot, for one boot only
  sidelab.fleet.boot_entry:
    remove: "{{ apply_plan['entry']['remove'] }}"
    add: "{{ apply_plan['entry']['add'] }}"
    kernel: "{{ apply_plan['entry']['kernel'] }}"
    trial: "{{ trials_trial['token'] }}"
  become: "{{ survey_login['needs_become'] }}"
  register: __apply_armed

- name: try_and_write | Reboot into the trial
  sidelab.fleet.reboot:
    from_boot: "{{ __apply_armed['boot_id'] }}"
  become: "{{ survey_login['needs_become'] }}"

- name: try_and_write | Read the BIOS of the trial's boot
  ansible.builtin.include_role:
    name: sidelab.fleet.bios
    tasks_from: after_boot
  when: apply_plan['sets_bios']

- name: try_and_write | Prove the trial, and then make it permanent
  sidelab.fleet._change_host:
    step: write
    planned: "{{ apply_plan }}"
    token: "{{ trials_trial['token'] }}"
    armed_in_boot: "{{ __apply_armed['boot_id'] }}"
  become: "{{ survey_login['needs_become'] }}"

- name: try_and_write | Reboot into the default entry
  sidelab.fleet._return_to_stock:
  become: "{{ survey_login['needs_become'] }}"

- name: try_and_write | Read the BIOS of the default boot
  ansible.builtin.include_role:
    name: sidelab.fleet.bios
    tasks_from: after_boot
  when: apply_plan['sets_bios']

- name: try_and_write | Prove the default boot
  sidelab.fleet._change_host:
    step: prove
    planned: "{{ apply_plan }}"
  become: "{{ survey_login['needs_become'] }}"
  register: __apply_proven
