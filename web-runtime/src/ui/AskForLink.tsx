import icon from "./icon.svg";

function enter(form: FormData): void {
  const text = (form.get("link") as string).trim();
  location.hash = text.includes("#") ? text.slice(text.indexOf("#")) : `token=${encodeURIComponent(text)}`;
}

export function AskForLink() {
  return (
    <form className="dialog" action={enter}>
      <img src={icon} alt="" width={40} />
      <h1>Open the bridge's link</h1>
      <p>
        This page forgets its token when it is reloaded. Open the link that <code>simrobot serve</code> printed, or
        paste it here.
      </p>
      <input type="password" name="link" aria-label="Link or token" autoComplete="off" required />
      <button className="primary">Connect</button>
    </form>
  );
}
