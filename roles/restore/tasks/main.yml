---
# Reach a stock boot first, and clean up afterwards. Each part is tried even if the one before failed, because a BMC can
# answer when its host does not.
- name: Return to the stock boot
  block:
    - name: Disarm the trial's entry before the BIOS's reboots
      sidelab.fleet._return_to_stock:
        before_bios: true
      become: "{{ survey_login['needs_become'] | default(true) }}"
      failed_when: false
      when: restore_boot | bool and restore_bios | bool

    - name: Put the BIOS back
      ansible.builtin.include_role:
        name: sidelab.fleet.bios
        tasks_from: restore
      when: restore_bios | bool
  always:
    - name: Undo the trial's entry, and leave its boot
      sidelab.fleet._return_to_stock:
      become: "{{ survey_login['needs_become'] | default(true) }}"
      when: restore_boot | bool

- name: Clean up
  block:
    - name: Remove the workloads
      ansible.builtin.import_role:
        name: sidelab.fleet.workloads
        tasks_from: restore
        rolespec_validate: false
        public: false
      vars:
        workloads_run: "{{ restore_run }}"
        workloads_provisions: "{{ restore_provisions }}"
  rescue:
    - name: Go on without the clean-up
      sidelab.fleet._warn:
        about: its workloads could not be removed
        failure: "{{ ansible_failed_result }}"

- name: Prove the stock state
  ansible.builtin.import_role:
    name: sidelab.fleet.proof
    tasks_from: stock
    rolespec_validate: false
    public: false
  vars:
    proof_stock: "{{ restore_stock }}"
    proof_boot: "{{ restore_boot }}"
  when: not ansible_check_mode
