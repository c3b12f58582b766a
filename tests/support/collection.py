"""A copy of the collection whose roles a test has changed."""

import shutil

from .project import CHECKOUT

NOTE = """
- name: Note that this role has run
  ansible.builtin.raw: echo {role} {{{{ inventory_hostname }}}} {{{{ trials_trial['config']['name'] }}}} >>{log}
  delegate_to: localhost
"""


def with_added_tasks(project, *roles):
    """Append a task to each role's main.yml. Return the playbook that runs the copy, and the log of those tasks."""
    copy, log = project.path / "collections/ansible_collections/sidelab/fleet", project.path / "roles.log"
    for folder in ("meta", "playbooks", "plugins", "roles"):
        shutil.copytree(CHECKOUT / folder, copy / folder)
    for role in roles:
        with (copy / "roles" / role / "tasks/main.yml").open("a") as tasks:
            tasks.write(NOTE.format(role=role, log=log))
    (project.path / "copy.yml").write_text("- import_playbook: sidelab.fleet.run_matrix\n")
    return project.path / "copy.yml", log
