import type { JSX, Key, ReactNode } from "react";

export interface Column<Row> {
  heading: string;
  cell: (row: Row) => ReactNode;
  /** Figures are set to the right, and long texts wrap. */
  kind?: "figure" | "long";
}

interface Props<Row> {
  label: string;
  rows: readonly Row[];
  rowKey: (row: Row, index: number) => Key;
  columns: Column<Row>[];
  empty?: ReactNode;
}

export function Table<Row>({ label, rows, rowKey, columns, empty }: Props<Row>): JSX.Element {
  if (rows.length === 0) return <p className="empty">{empty}</p>;
  return (
    <div className="scrolls">
      <table aria-label={label}>
        <thead>
          <tr>
            {columns.map(({ heading, kind }) => (
              <th key={heading} scope="col" className={kind}>
                {heading}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr key={rowKey(row, index)}>
              {columns.map(({ heading, cell, kind }) => (
                <td key={heading} className={kind}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
