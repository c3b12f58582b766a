---
- name: measure | Run the workloads
  sidelab.fleet.measure:
    run: "{{ __sidelab_run['key'] }}"
    workloads: "{{ plan_result['provisions']['workloads'] }}"
    trial: "{{ __trials_trial['token'] }}"
    per_process: "{{ __trials_trial['config']['per_process'] }}"
    after_boot: "{{ __trials_trial['reboots'] }}"
    boot_id: "{{ __trials_booted['boot_id'] | default(omit) }}"
    login_uid: "{{ survey_login['uid'] if __trials_elevated else omit }}"
    loads: "{{ workloads_generated | default(omit) }}"
  become: "{{ __trials_elevated or omit }}"
  register: __trials_measured

- name: measure | Prove and store the trial
  sidelab.fleet.store_trial:
    trial: "{{ __trials_trial }}"
    armed_in_boot: "{{ __trials_armed['boot_id'] | default(omit) }}"
    measured: "{{ __trials_measured['measured'] }}"
