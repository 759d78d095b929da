/** Finds a member by name, and then fetches that member's loans. */
exports.loansOf = async (library, name) => {
  const headers = { authorization: "Bearer made-up-4711" };
  const found = await fetch(`${library}/members?name=${name}`, { headers });
  const member = await found.json();
  const listed = await fetch(`${library}/loans?member=${member.id}`, { headers });
  const { loans } = await listed.json();
  return { town: member.town, titles: loans.map((loan) => loan.title), fine: member.fines };
};
