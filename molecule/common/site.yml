---
project: "{{ lookup('ansible.builtin.env', 'MOLECULE_PROJECT_DIRECTORY') }}"
site: "{{ lookup('ansible.builtin.env', 'MOLECULE_SCENARIO_NAME') }}"
site_dir: "{{ project }}/.lab/{{ site }}"
sidelab_reports_dir: "{{ site_dir }}/reports"
ansible_ssh_common_args: "-F {{ site_dir }}/ssh_config {{ jump | default('') }}"
ansible_ssh_timeout: 60
# The playbooks as a user starts them, for scenarios that expect them to fail.
run_playbook: >-
  env ANSIBLE_CONFIG={{ project }}/ansible.cfg ANSIBLE_FORCE_COLOR=0 ansible-playbook
  --inventory {{ project }}/molecule/{{ site }}/inventory.yml --extra-vars @{{ project }}/molecule/common/site.yml
