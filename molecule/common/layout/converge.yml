---
- name: Run a matrix in which one config panics
  hosts: guests
  gather_facts: false
  vars:
    sidelab_reboot_ok: true
    sidelab_reboot_timeout: 6m
  tasks:
    - name: Run the layout's own first steps
      ansible.builtin.include_tasks: "{{ project }}/molecule/{{ layout_tasks }}"
      loop: "{{ layout_before | default([]) }}"
      loop_control:
        loop_var: layout_tasks

    - name: Look at the guest before
      ansible.builtin.import_tasks: ../tasks/remember.yml

    - name: Run the matrix, which must end in failure for its gap # noqa: run-once[task]
      ansible.builtin.shell: >-
        set -o pipefail;
        {{ run_playbook }} --inventory {{ playbook_dir }}/inventory.yml {{ project }}/run-matrix.yml 2>&1
        | tee {{ site_dir }}/run.log
      args:
        executable: /bin/bash
      delegate_to: localhost
      run_once: true
      register: run
      changed_when: true
      failed_when: run['rc'] == 0 or 'The run is incomplete' not in run['stdout']

    - name: Show its output # noqa: run-once[task]
      ansible.builtin.debug:
        var: run['stdout']
      run_once: true

    - name: Look at the guest after
      ansible.builtin.import_tasks: ../tasks/compare.yml

    - name: Check that the fingerprint covers the boot
      ansible.builtin.assert:
        that: "'/boot/' in before and 'root=' in before"
