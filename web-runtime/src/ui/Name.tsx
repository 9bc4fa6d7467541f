import { Fragment } from "react";

/** A channel's name, whole. A long one wraps between its words, since names often differ only at their ends. */
export function Name({ id }: { id: string }) {
  return (
    <span className="name">
      {id.split(/(?<=[._/])/).map((word, index) => (
        <Fragment key={index}>
          {word}
          <wbr />
        </Fragment>
      ))}
    </span>
  );
}
