// Takes a token that was refused out of the address, and so out of the browser's history.
const address = new URL(location.href);
address.searchParams.delete("token");
history.replaceState(null, "", address);
