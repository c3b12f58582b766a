---
- name: Verify
  hosts: localhost
  connection: local
  gather_facts: false
  vars:
    run_dir: "{{ sidelab_reports_dir }}/lab"
    report: "{{ lookup('ansible.builtin.file', run_dir ~ '/overhead.json') | from_json }}"
    rows: "{{ dict(report['rows'] | map(attribute='config') | zip(report['rows'])) }}"
    reasons: "{{ dict(report['gaps'] | map(attribute='config') | zip(report['gaps'] | map(attribute='reason'))) }}"
    unmitigated: "{{ lookup('ansible.builtin.file', run_dir ~ '/hosts/direct/trials/r001-c01.json') | from_json }}"
    stock: "{{ lookup('ansible.builtin.file', run_dir ~ '/hosts/direct/trials/r001-c02.json') | from_json }}"
    bios: "{{ lookup('ansible.builtin.file', run_dir ~ '/hosts/direct/trials/r001-c03.json') | from_json }}"
    firmware: "{{ lookup('ansible.builtin.file', site_dir ~ '/direct.firmware.json') | from_json }}"
    no_smt: "{{ lookup('ansible.builtin.file', run_dir ~ '/hosts/guarded/trials/r001-c01.json') | from_json }}"
  tasks:
    - name: Check that the unreachable host cost the others nothing
      ansible.builtin.assert:
        that:
          - report['hosts'] | items2dict('host', 'status') == wanted
          - report['gaps'] | map(attribute='host') | unique == ['guarded']
      vars:
        wanted: {direct: stock, guarded: stock, nowhere: refused}

    - name: Check that system calls are far slower with PTI
      ansible.builtin.assert:
        that:
          - rows['Stock']['trials'] == 1
          - rows['Stock']['overhead_pct'] > 100
          - rows['Stock']['machine'] == 'emulated'
          - unmitigated['before']['vulnerabilities']['meltdown'] == 'Vulnerable'
          - "stock['after']['vulnerabilities']['meltdown'] == 'Mitigation: PTI'"

    - name: Check that nosmt halves the online CPUs
      ansible.builtin.assert:
        that:
          - stock['before']['online_cpus'] == 2
          - no_smt['before']['online_cpus'] == 1
          - rows['No SMT']['trials'] == 1

    - name: Check that the BIOS did so too, and was put back
      ansible.builtin.assert:
        that:
          - bios['before']['online_cpus'] == 1 and 'nosmt' not in bios['before']['cmdline']
          - firmware['settings']['LogicalProc'] == 'Enabled' and firmware['pending'] is falsy

    - name: Check that a panic gives a reason and no number
      ansible.builtin.assert:
        that:
          - rows['Panics']['verdict'] == 'missing'
          - "'lacks root=/dev/nvme9n9' in reasons['Panics']"
