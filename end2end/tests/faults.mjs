// What no page may do: log an error, panic, or make a request that fails.

/** `expected` has patterns for requests that fail on purpose, as `STATUS URL` or `ERROR URL`. */
export function onFault(context, expected, report) {
  const failed = (request) => {
    if (!expected.some((it) => it.test(request))) report(request);
  };
  context.on("weberror", (error) => report(error.error().message));
  context.on("console", (message) => {
    // The handlers below name the request.
    if (message.type() === "error" && !message.text().startsWith("Failed to load resource")) report(message.text());
  });
  context.on("response", (response) => response.status() >= 400 && failed(`${response.status()} ${response.url()}`));
  context.on("requestfailed", (request) => {
    // Leaving a page aborts its stream.
    const cause = request.failure()?.errorText;
    if (cause !== "net::ERR_ABORTED") failed(`${cause} ${request.url()}`);
  });
}
