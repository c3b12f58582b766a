---
- name: break_lock | Look for what a run left behind
  block:
    - name: break_lock | Survey the host
      ansible.builtin.import_role:
        name: sidelab.fleet.survey
  rescue:
    # A BIOS setting may be the reason why the host does not boot.
    - name: break_lock | Restore the BIOS settings through the BMC
      sidelab.fleet.bios:
        step: restore
      become: "{{ survey_login['needs_become'] | default(true) }}"
      failed_when: false

    - name: break_lock | Wait for the host, and power-cycle it if it hangs
      sidelab.fleet._recover_host:

    - name: break_lock | Survey the host again, or give up
      ansible.builtin.import_role:
        name: sidelab.fleet.survey

- name: break_lock | Remove the locks of runs that have died
  sidelab.fleet._break_lock:
    locks: "{{ survey_result['survey']['locks'] }}"
    python: "{{ survey_login['interpreter'] }}"
    others: true
  vars:
    __restore_owners: "{{ survey_result['survey']['locks']['held'] | map(attribute='uid') | unique }}"
  become: "{{ (survey_login['needs_become'] and __restore_owners != [survey_login['uid']]) or omit }}"
  when: survey_result['survey']['locks']['held'] is truthy

- name: break_lock | Lock the host
  sidelab.fleet._break_lock:
    locks: "{{ survey_result['survey']['locks'] }}"
    python: "{{ survey_login['interpreter'] }}"
  register: __restore_locked
