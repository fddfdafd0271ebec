# Portfarm bypasses the image's entry point, and takes the variables that this sets instead.
# shellcheck shell=bash source=/dev/null
if [ -f /usr/local/Ascend/cann/set_env.sh ]; then
    . /usr/local/Ascend/cann/set_env.sh
else
    . /usr/local/Ascend/ascend-toolkit/set_env.sh
fi
export PORTFARM_TOOLKIT="$ASCEND_TOOLKIT_HOME" ASCEND_HOME_PATH="${ASCEND_HOME_PATH:-$ASCEND_TOOLKIT_HOME}"
