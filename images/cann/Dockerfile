# Huawei's CANN for the Ascend 910B. The host supplies the driver. CPU mode takes `<<<>>>` from 9.0 on.
ARG BASE=ascendai/cann:9.0.0-910b-ubuntu22.04-py3.11
FROM ${BASE}

ARG EXTRA_PACKAGES=""
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        cmake g++ make ninja-build patch pkg-config python3 ${EXTRA_PACKAGES} \
    && rm -rf /var/lib/apt/lists/*

COPY setup.sh /etc/portfarm/
COPY test-operators /usr/local/bin/
RUN bash -c '. /etc/portfarm/setup.sh && command -v bisheng'
