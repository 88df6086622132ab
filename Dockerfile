# docker build -t shelfsight:0.1.0 .
# docker build -t shelfsight-triton:0.1.0 --target triton-gpu --build-arg TRITON_IMAGE=<NVIDIA's image> .
ARG TRITON_IMAGE=tritonserver:24.10-py3

FROM ${TRITON_IMAGE} AS triton-gpu
# They decode photos and cut crops on the GPU.
RUN python3 -m pip install --no-cache-dir torch torchcodec
USER 65532:65532

FROM python:3.11-slim AS build
ENV UV_PROJECT_ENVIRONMENT=/opt/shelfsight UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1 UV_PYTHON_DOWNLOADS=never
RUN pip install --no-cache-dir 'uv>=0.14,<0.15'
WORKDIR /source
COPY pyproject.toml uv.lock ./
RUN uv sync --locked --no-dev --extra cluster --no-install-project
COPY . .
RUN uv sync --locked --no-dev --extra cluster --no-editable

FROM python:3.11-slim
# A new volume takes its owner from the folder that it is mounted on.
RUN groupadd --gid 65532 shelfsight && useradd --uid 65532 --gid 65532 --home-dir /tmp shelfsight \
    && install -d -o shelfsight -g shelfsight /data /models
COPY --from=build /opt/shelfsight /opt/shelfsight
ENV PATH=/opt/shelfsight/bin:$PATH
USER 65532:65532
WORKDIR /data
ENTRYPOINT ["shelfsight"]
CMD ["run"]
