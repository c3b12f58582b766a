---
- name: Verify
  hosts: localhost
  connection: local
  gather_facts: false
  vars:
    run_dir: "{{ sidelab_reports_dir }}/attribution"
    report: "{{ lookup('ansible.builtin.file', run_dir ~ '/overhead.json') | from_json }}"
    plan: "{{ lookup('ansible.builtin.file', run_dir ~ '/hosts/by_preset/plan.json') | from_json }}"
    survey: "{{ lookup('ansible.builtin.file', run_dir ~ '/hosts/by_preset/survey.json') | from_json }}"
    alone: "{{ report['attribution'] | selectattr('view', '==', 'alone') }}"
    ladder: "{{ report['attribution'] | selectattr('view', '==', 'ladder') }}"
    pti: "{{ alone | selectattr('part', '==', 'PTI') | first }}"
    total: "{{ alone | selectattr('kind', '==', 'total') | first }}"
    by_hand: "{{ report['rows'] | selectattr('primary') | selectattr('host', '==', 'by_hand') | items2dict('config', 'overhead_pct') }}"
    trials: "{{ report['rows'] | selectattr('primary') | selectattr('host', '==', 'by_hand') | items2dict('config', 'trials') }}"
    by_threat: "{{ report['rows'] | selectattr('primary') | selectattr('host', '==', 'by_threat') | items2dict('config', 'value') }}"
  tasks:
    - name: Show the parts
      ansible.builtin.debug:
        msg:
          alone: "{{ alone | selectattr('part') | items2dict('part', 'cost_pct') }}"
          ladder: "{{ ladder | selectattr('part') | items2dict('part', 'cost_pct') }}"
          by_hand: "{{ by_hand }}"
          by_threat: "{{ by_threat }}"

    - name: Check that every config was proven, and all guests came back
      ansible.builtin.assert:
        that:
          - report['hosts'] | map(attribute='status') == ['stock'] * 3
          - report['gaps'] == []

    - name: Check that it switched what this CPU has, and nothing that it lacks
      ansible.builtin.assert:
        that:
          - switched | sort == wanted
          - lacking is superset(['tsx_async_abort', 'retbleed', 'gather_data_sampling', 'spec_rstack_overflow'])
      vars:
        wanted: [indirect_target_selection=off, mds=off, mitigations=off, nospectre_v1, pti=off, spectre_v2=off]
        switched: "{{ plan['configs'] | map(attribute='cmdline') | select | flatten | unique }}"
        lines: "{{ survey['state']['vulnerabilities'] | dict2items }}"
        lacking: "{{ lines | selectattr('value', '==', 'Not affected') | map(attribute='key') }}"

    - name: Check that both views find PTI, and that the findings say so
      ansible.builtin.assert:
        that:
          - (alone | selectattr('kind', '==', 'part') | max(attribute='cost_pct'))['part'] == 'PTI'
          - (ladder | selectattr('kind', '==', 'part') | max(attribute='cost_pct'))['part'] == 'PTI'
          - report['findings'] | select('search', ', PTI costs |largest is PTI') | length == 1

    # The two guests are timed at different moments of a shared machine, so it is the shares that must agree.
    - name: Check that the hand-written matrix gives PTI the same share
      ansible.builtin.assert:
        that:
          - by_hand['Stock'] > 100
          - ((pti['cost_pct'] / total['cost_pct']) - (1 - by_hand['No PTI'] / by_hand['Stock'])) | abs < 0.1

    - name: Check that a config in another's state was not booted a third time
      ansible.builtin.assert:
        that:
          - trials['Stock'] == 3
          - trials['Auto'] == 2

    - name: Check that only a model with untrusted users pays for PTI
      ansible.builtin.assert:
        that:
          - by_threat['Untrusted users'] > 2 * by_threat['Untrusted guests']
