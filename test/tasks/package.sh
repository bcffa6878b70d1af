# shellcheck shell=bash
# Packages a new skill, from the folder of the skill that does so, which is $1.

mkdir -p greeter/scripts
printf -- '---\nname: greeter\ndescription: Says hello.\n---\nRun scripts/greet.sh.\n' >greeter/SKILL.md
echo 'echo hello' >greeter/scripts/greet.sh
workspace=$PWD
cd "$1" || exit
python3 -m scripts.package_skill "$workspace/greeter" "$workspace/dist"
test -s "$workspace/dist/greeter.skill"
