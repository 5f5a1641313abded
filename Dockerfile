# This file has not been built or run yet.
FROM python:3.11-slim

WORKDIR /app
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY memory memory
COPY extractors extractors
COPY prompts prompts
# The CPU build of torch is several gigabytes smaller.
RUN pip install --no-cache-dir --no-deps --index-url https://download.pytorch.org/whl/cpu -c constraints.txt torch \
    && pip install --no-cache-dir -c constraints.txt '.[postgres]' \
    && useradd --create-home erstwhile

USER erstwhile
# Downloads the embedding model into the image.
RUN erstwhile demo

EXPOSE 8765
ENTRYPOINT ["erstwhile"]
CMD ["serve", "--host", "0.0.0.0"]
