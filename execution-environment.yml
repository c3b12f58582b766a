---
# An image for AWX and ansible-runner. From the checkout: ansible-builder build --tag sidelab
version: 3
build_arg_defaults:
  # Otherwise ansible-builder calls dnf, which Debian lacks.
  PKGMGR_PRESERVE_CACHE: always
images:
  base_image:
    name: python:3.12-slim
dependencies:
  python_interpreter:
    python_path: /usr/local/bin/python3
  ansible_core:
    package_pip: ansible-core>=2.19
  ansible_runner:
    package_pip: ansible-runner
additional_build_files:
  - {src: pyproject.toml, dest: sidelab}
  - {src: galaxy.yml, dest: sidelab}
  - {src: README.md, dest: sidelab}
  - {src: LICENSE, dest: sidelab}
  - {src: examples, dest: sidelab/examples}
  - {src: meta, dest: sidelab/meta}
  - {src: playbooks, dest: sidelab/playbooks}
  - {src: plugins, dest: sidelab/plugins}
  - {src: roles, dest: sidelab/roles}
additional_build_steps:
  append_base:
    - RUN apt-get update && apt-get install --yes --no-install-recommends openssh-client sshpass && apt-get clean
  append_final:
    # This brings every library that pyproject.toml lists, such as chardet, openpyxl and pandas.
    - COPY _build/sidelab /tmp/sidelab
    - RUN $PYCMD -m pip install --no-cache-dir /tmp/sidelab && rm -r /tmp/sidelab
