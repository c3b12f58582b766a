---
- name: checks | Run the checks, once for each config
  sidelab.fleet._checks:
    run: "{{ __sidelab_run }}"
    trial: "{{ trials_trial }}"
    login_uid: "{{ survey_login['uid'] }}"
  become: "{{ (__sidelab_settings['checks_need_root'] and survey_login['needs_become']) or omit }}"
  when: __sidelab_settings['checks']
