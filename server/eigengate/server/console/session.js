// Who is signed in. The key lives in this tab alone.

export const session = {
  /** GetOwnKey's reply: the key, the RPCs that it may call, and the server's models. */
  own: null,
  /** Why the last session ended, for the sign-in page. */
  notice: null,

  get key() {
    return sessionStorage.getItem("key");
  },
  /** Whether the key was made for this tab by a sign-in link, and so should end with it. */
  get isFromLink() {
    return sessionStorage.getItem("from link") === "true";
  },

  begin(key, isFromLink = false) {
    sessionStorage.setItem("key", key);
    sessionStorage.setItem("from link", isFromLink);
    this.own = this.notice = null;
  },
  end(notice = null) {
    for (const item of ["key", "renewal"]) sessionStorage.removeItem(item);
    Object.assign(this, { own: null, notice });
    dispatchEvent(new HashChangeEvent("hashchange"));
  },
};

/** "Gallery/GetPerson" is "eigengate.v1.GalleryService/GetPerson". */
export const fullName = (rpc) => `eigengate.v1.${rpc.replace("/", "Service/")}`;

/** Whether the key may make all these calls. A control is shown only if it may. */
export const can = (...rpcs) => rpcs.every((rpc) => session.own?.methods.includes(fullName(rpc)));
