---
- name: Run the main job across real reboots
  hosts: guests
  gather_facts: false
  tasks:
    - name: Look at the guests before
      ansible.builtin.import_tasks: ../common/tasks/remember.yml

    - name: Run the matrix, which must end in failure for its gaps # noqa: run-once[task]
      ansible.builtin.command: "{{ run_playbook }} {{ project }}/run-matrix.yml"
      delegate_to: localhost
      run_once: true
      register: run
      changed_when: true
      failed_when: run['rc'] == 0 or 'The run is incomplete' not in run['stdout']

    - name: Show its output # noqa: run-once[task]
      ansible.builtin.debug:
        var: run['stdout']
      run_once: true

    - name: Look at the guests after
      ansible.builtin.import_tasks: ../common/tasks/compare.yml

    - name: Check that the fingerprint covers the boot, and that the report is named last
      ansible.builtin.assert:
        that:
          - "'/boot/grub/grubenv' in before and 'lab.note=two words' in before"
          - run['stdout_lines'][-1].endswith('/lab/report.html')
