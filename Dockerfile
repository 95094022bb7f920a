# The runner builds this in every job that uses the action, so it only unpacks pinned wheels.
ARG BASE=python:3.13-slim
FROM ${BASE}

COPY requirements.txt /opt/ci-verdict/
RUN python3 -m venv --without-pip /opt/ci-verdict \
    && python3 -m pip --python /opt/ci-verdict/bin/python install --quiet --no-cache-dir --no-compile \
        --disable-pip-version-check --require-hashes --only-binary :all: --no-deps \
        --requirement /opt/ci-verdict/requirements.txt

COPY bot /opt/ci-verdict/src/bot
RUN echo /opt/ci-verdict/src > "$(echo /opt/ci-verdict/lib/python3*/site-packages)/ci-verdict.pth"

# -I keeps the workspace, which may hold a pull request's files, off the import path.
ENTRYPOINT ["/opt/ci-verdict/bin/python", "-I", "-u", "-m", "bot"]
CMD ["action"]
