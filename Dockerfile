FROM python:3.12-slim-bookworm AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/eigengate \
    && /opt/eigengate/bin/pip install --no-cache-dir --constraint requirements.txt '.[server]'

FROM python:3.12-slim-bookworm
RUN useradd --uid 10001 --user-group --create-home eigengate \
    && install --directory --owner eigengate --group eigengate /data
COPY --from=build /opt/eigengate /opt/eigengate
ENV PATH=/opt/eigengate/bin:$PATH EIGENGATE_DATA=/data
# A key that the first start made would go with its container, and the stored faces with it.
ENV EIGENGATE_SEALING_KEY_FILE=/run/secrets/sealing_key
USER 10001:10001
EXPOSE 50051 8080
ENTRYPOINT ["eigengate"]
CMD ["serve"]
