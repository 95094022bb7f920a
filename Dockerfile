# The runner builds this in every job that uses the action and runs it once, so it only unpacks pinned wheels.
# Compiling all their bytecode here would take longer than it saves in that one run.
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

# -I keeps the workspace, which may hold a pull request's files, off the import path.
ENTRYPOINT ["/opt/ci-verdict/bin/python", "-I", "-B", "-u", "-m", "bot"]
CMD ["action"]
