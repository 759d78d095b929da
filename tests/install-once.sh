#!/usr/bin/env bash
# What the scripts in tests/setup share. They source it from the top of the checkout.
libraries=$PWD/target/test-libraries
mkdir -p "$libraries/stamps"

# Usage: once FUNCTION TOOL [FILE...]
# Runs FUNCTION, unless TOOL is missing, or neither the function's text nor the FILEs have changed
# since it last succeeded. So a function must have its pins in its own text or in those files.
once() {
  local install=$1 tool=$2 pins
  shift 2
  command -v "$tool" >/dev/null || return 0
  pins=$( (declare -f "$install"; cat /dev/null "$@") | sha256sum)
  [ "$(cat "$libraries/stamps/$install" 2>/dev/null)" != "$pins" ] || return 0
  "$install"
  echo "$pins" >"$libraries/stamps/$install"
}

# Usage: pip_install ENVIRONMENT ARGUMENT...
pip_install() {
  local environment=$libraries/$1
  shift
  [ -x "$environment/bin/pip" ] || python3 -m venv "$environment"
  "$environment/bin/pip" install --quiet --disable-pip-version-check "$@"
}

# Usage: npm_install FOLDER ARGUMENT...
npm_install() {
  local folder=$libraries/$1
  shift
  npm install --loglevel=error --no-audit --no-fund --save-exact --prefix "$folder" "$@" >/dev/null
}

# Usage: conda_install FOLDER PACKAGE...
conda_install() {
  micromamba create --quiet --yes --prefix "$libraries/$1" --channel conda-forge "${@:2}" >/dev/null
}

# Usage: maven_download FOLDER ARTIFACT
maven_download() {
  mvn --quiet --batch-mode org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy \
    -Dartifact="$2" -Dmdep.stripVersion -Dmdep.overWriteReleases -DoutputDirectory="$libraries/$1"
}
