---
- name: Run the playbook {{ playbook }}
  ansible.builtin.shell: >-
    set -o pipefail;
    {{ run_playbook }} sidelab.fleet.{{ playbook }} --diff
    -e {{ {'sidelab_desired': {'cmdline': options}} | combine(apply_login | default({})) | to_json | quote }} 2>&1
    | tee -a {{ site_dir }}/run.log
  args:
    executable: /bin/bash
  delegate_to: localhost
  register: played
  changed_when: true
  failed_when: (played['rc'] == 0) != succeeds | default(true) or says not in played['stdout'].split() | join(' ')
