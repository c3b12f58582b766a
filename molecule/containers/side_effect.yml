---
- name: Stage and undo a boot entry with the real GRUB tools
  hosts: one
  gather_facts: false
  vars:
    ansible_become: false
    ansible_python_interpreter: /usr/bin/python3
    kernel_cmdline_options: 'mds=off, tsx_async_abort=off odd="$x; reboot"'
  tasks:
    - name: Give the container a GRUB folder
      ansible.builtin.file:
        path: /boot/grub
        state: directory
        mode: "0755"

    - name: Give it a menu, with an entry of its own
      ansible.builtin.copy:
        dest: "/boot/grub/{{ item['name'] }}"
        content: "{{ item['content'] }}"
        mode: "0600"
      loop:
        - {name: grub.cfg, content: "{{ lookup('ansible.builtin.file', '../../tests/fixtures/grub.cfg') }}"}
        - {name: custom.cfg, content: "menuentry 'Mine' { halt }"}
      loop_control:
        label: "{{ item['name'] }}"

    - name: Create the environment block
      ansible.builtin.command: grub-editenv /boot/grub/grubenv set saved_entry=0
      changed_when: true

    - name: Take the fingerprint before
      ansible.builtin.script: ../common/fingerprint
      changed_when: false
      register: before

    - name: Stage
      ansible.builtin.import_role:
        name: sidelab.fleet.kernel_cmdline

    - name: Read what GRUB makes of it
      ansible.builtin.shell: >-
        grub-script-check /boot/grub/custom.cfg && grub-editenv /boot/grub/grubenv list && cat /boot/grub/custom.cfg
      changed_when: false
      register: staged

    - name: Check the staged entry
      ansible.builtin.assert:
        that:
          - kernel_cmdline_result is changed
          - "'next_entry=sidelab-trial' in staged['stdout_lines']"
          - "'Mine' in staged['stdout']"
          - wanted in staged['stdout']
      vars:
        wanted: >-
          console=tty0 console=ttyS0 note="two words" $vt_handoff
          'mds=off' 'tsx_async_abort=off' 'odd=$x; reboot' 'sidelab.trial=manual' 'panic=10'

    - name: Stage again
      ansible.builtin.import_role:
        name: sidelab.fleet.kernel_cmdline

    - name: Check that nothing changed the second time
      ansible.builtin.assert:
        that: kernel_cmdline_result is not changed

    - name: Undo
      ansible.builtin.import_role:
        name: sidelab.fleet.kernel_cmdline
        tasks_from: restore

    - name: Check that there was something to undo
      ansible.builtin.assert:
        that: kernel_cmdline_result is changed

    - name: Undo again
      ansible.builtin.import_role:
        name: sidelab.fleet.kernel_cmdline
        tasks_from: restore

    - name: Take the fingerprint after
      ansible.builtin.script: ../common/fingerprint
      changed_when: false
      register: after

    - name: Check that every byte is back
      ansible.builtin.assert:
        that:
          - kernel_cmdline_result is not changed
          - "'grubenv' in before['stdout']"
          - after['stdout'] == before['stdout']

# The plan rightly refuses to reboot a container, so this play plans from a doctored survey and leaves
# the reboot out. All else is a trial as usual.
- name: Run a trial whose boot does not happen
  hosts: one
  gather_facts: false
  vars:
    sidelab_run: no-boot
    sidelab_matrix: on_off
    sidelab_rounds: 1
    sidelab_reboot_ok: true
    doctored:
      state: {boot_id: another}
      machine: {container: false}
      boot: {not_default: null}
  roles:
    - sidelab.fleet.sidelab
    - {role: sidelab.fleet.survey, survey_boot: true}
  tasks:
    - name: Plan
      sidelab.fleet.plan_host:
        run: "{{ __sidelab_run }}"
        survey: "{{ survey_result['survey'] | combine(doctored, recursive=true) }}"

    - name: Ask for a trial
      sidelab.fleet.next_trial:
        run: "{{ __sidelab_run }}"
        forgiven: []
      register: next

    - name: Arm its entry
      ansible.builtin.include_role:
        name: sidelab.fleet.kernel_cmdline
      vars:
        kernel_cmdline_options: "{{ next['trial']['config']['cmdline'] }}"
        kernel_cmdline_trial: "{{ next['trial']['token'] }}"

    - name: Run the workloads all the same
      ansible.builtin.include_role:
        name: sidelab.fleet.workloads

    - name: Store the trial
      sidelab.fleet.store_trial:
        run: "{{ __sidelab_run }}"
        trial: "{{ next['trial'] }}"
        armed_in_boot: "{{ kernel_cmdline_result['boot_id'] }}"
        measured: "{{ workloads_result['measured'] }}"

    - name: Disarm
      ansible.builtin.include_role:
        name: sidelab.fleet.kernel_cmdline
        tasks_from: restore

    - name: Report
      ansible.builtin.include_role:
        name: sidelab.fleet.report
