---
# Two guests at a time, so that a small machine does not make their boots time out.
- name: Boot another kernel with an early initrd, and then run the main job
  hosts: guests
  gather_facts: false
  serial: 2
  tasks:
    - name: Look at the guests before
      ansible.builtin.import_tasks: ../common/tasks/remember.yml

    - name: Try the role alone
      ansible.builtin.import_tasks: tasks/early_initrd.yml

    - name: Run the matrix, which must end in failure for its gaps # noqa: run-once[task]
      ansible.builtin.command: "{{ run_playbook }} {{ project }}/run-matrix.yml --limit {{ ansible_play_batch | join(',') }}"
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

    - name: Check that the fingerprint covers the boot
      ansible.builtin.assert:
        that:
          - "'/boot/config-6.12' in before and 'two words' in before"
