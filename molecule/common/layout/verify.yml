---
- name: Verify
  hosts: guests
  gather_facts: false
  vars:
    sidelab_reboot_ok: true
    sidelab_reboot_timeout: 6m
    run_dir: "{{ sidelab_reports_dir }}/lab"
    report: "{{ lookup('ansible.builtin.file', run_dir ~ '/overhead.json') | from_json }}"
    rows: "{{ report['rows'] | selectattr('primary') | selectattr('host', 'eq', inventory_hostname) }}"
    gaps: "{{ report['gaps'] | selectattr('host', 'eq', inventory_hostname) }}"
    trials: "{{ run_dir }}/hosts/{{ inventory_hostname }}/trials"
    trial: "{{ lookup('ansible.builtin.file', trials ~ '/r001-c01.json') | from_json }}"
  tasks:
    - name: Check that every guest ended stock
      ansible.builtin.assert:
        that: report['hosts'] | map(attribute='status') == ['stock'] * groups['guests'] | length

    - name: Check that the options took effect
      ansible.builtin.assert:
        that:
          - (rows | items2dict('config', 'trials'))['No mitigations'] == 1
          - trial['before']['vulnerabilities']['spectre_v1'].startswith('Vulnerable')

    - name: Check that the panic gave a reason and no number
      ansible.builtin.assert:
        that:
          - gaps | map(attribute='config') | unique == ['Panics']
          - "'lacks init=/bin/false' in gaps[0]['reason']"

    # None would be an entry that the loader ignored. More would be an entry that booted again.
    - name: Check that the kernel panicked once for each trial of that config
      ansible.builtin.command: grep -ac 'Kernel panic - not syncing. Attempted to kill init' {{ site_dir }}/{{ inventory_hostname }}.console.log
      delegate_to: localhost
      changed_when: false
      register: panics
      failed_when: panics['rc'] != 0 or panics['stdout'] | int != query('ansible.builtin.fileglob', trials ~ '/*-c02.void-*') | length

    - name: Run the layout's own last steps
      ansible.builtin.include_tasks: "{{ project }}/molecule/{{ layout_tasks }}"
      loop: "{{ layout_after | default([]) }}"
      loop_control:
        loop_var: layout_tasks
