# On a branch, the runner builds this in every job and runs it once, so compiling the bytecode would take
# longer than it saves. A release builds it once, with BYTECODE=yes.
ARG BASE=python:3.13-slim
FROM ${BASE}

COPY requirements.txt /opt/ci-verdict/
RUN cd /opt/ci-verdict \
    && python3 -m venv --without-pip . \
    && packages=$(echo lib/python3*/site-packages) \
    && echo /opt/ci-verdict/src > "$packages/ci-verdict.pth" \
    && python3 -m pip install --quiet --disable-pip-version-check --root-user-action ignore --no-cache-dir \
        --no-compile --no-deps --only-binary :all: --require-hashes --requirement requirements.txt \
        --target "$packages"
COPY bot /opt/ci-verdict/src/bot
ARG BYTECODE=no
RUN [ "$BYTECODE" = no ] || python3 -m compileall -q -j 0 -x /test/ --invalidation-mode unchecked-hash \
    /opt/ci-verdict "$(python3 -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')"

# -I keeps the workspace, which may hold a pull request's files, off the import path.
ENTRYPOINT ["/opt/ci-verdict/bin/python", "-I", "-B", "-u", "-m", "bot"]
CMD ["action"]
