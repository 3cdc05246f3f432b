# How a word that is in no list is still read.
affixes:
  en:
    # Before a site or filler, these say where: periappendiceal, posterolateral.
    place: [peri, intra, para, retro, sub, supra, infra, juxta, inter, hemi, trans, endo, extra, pre, post, mid, multi, bi, antero, postero, infero, supero,
      medio, ventro, dorso, cranio, cardio, cervico, thoraco, costo, axillo, porto, vertebro, tracheo, gastro, ileo, colo, fronto, un, re, non]
    again: [re, micro, fibro]   # before a finding, it is still that finding
    lack: [non, un]             # before a finding, it says nothing of the study: nondisplaced
    inflection: [ed, ing, ly, ally, al, ion, ation, ment, er, est, ness, ity, able]   # of filler
    surgery: [ectomy, otomy, ostomy, plasty, pexy, desis, centesis, rrhaphy]
    # Unread all the same, and likely to be a finding.
    disease: [itis, osis, oma, opathy, iasis, ectasis, ectasia, megaly, malacia, cele, plasia, trophy, lysis, rrhage, emia, ism, plegia, lith]
    adjective: [ic, al, ous, ary, ive, ar, oid, ile, ian, ant, ent]   # an unread word that describes, and so denies nothing
    whole: [thorax, atelectasis]   # stems that may be glued to the next word
  pt:
    place: [peri, intra, para, retro, sub, supra, infra, justa, inter, hemi, trans, endo, extra, pre, pos, multi, bi, antero, postero, femoro, re]
    again: [re, micro]
    inflection: [mente, amente, ndo, ando, m, am, ado, ido, ou, acao, al]
    surgery: [ectomio, otomio, ostomio, plastio, pexio]
    adjective: [ico, oso, ivo, ario]
    disease: [ite, ose, omo, patio, iase, ectasio, megalio, malacio, cele, plasio, trofio, ismo]

cues:
  # Words that name no abnormality and deny none. One that may be the only sign of a finding, such as "stops" or "leaves", is not here.
  filler:
    en: [of, in, at, "on", to, for, from, by, as, within, into, along, over, under, above, below, through, thru, throughout, around, across, between, behind, beneath,
      beside, beyond, before, near, nearby, via, per, upon, onto, against, toward, towards, inside, during, until, since, up, down, back, there, here, then, when, where,
      whose, its, their, they, them, those, these, that, than, any, all, each, either, some, several, few, many, much, more, less, just, about, around, almost, nearly,
      somewhat, rather, quite, such, too, like, will, would, can, must, being, you, your, our, therefore, thus, respectively, including, include, whether, once, twice,
      one, two, three, four, five, six, seven, eight, nine, ten, eleven, twelve, first, third, fourth, fifth, sixth, seventh, eighth, ninth, tenth, eleventh, twelfth, iii, vii, viii,
      single, double, dual, multiple, numerous, innumerable, scattered, solitary, half, whole, entire, total, full, overall, partial, partly, percent, percentile, max, maxim*,
      seen, see, noted, note, identified, identify, present, presence, visualized, visualization, visible, evident, evidence, demonstrated, demonstration, observed, detected, detectable,
      appreciated, appreciable, found, shown, depicted, appearing, appeared, appearance, look, imaged, image*, imaging, view, projection, slice, section, sequence, phase, window, plane, field,
      sign, finding, feature, change, characteristic, picture, pattern, type, grade, degree, stage, size, sized, measur*, approx*, estimated, roughly, dimension, diameter, length, width, depth, deep,
      height, thickness, volume, amount, quantity, burden, extent, ratio, index, rate, weight, level, region, area, zone, site, location, locate, situated, position, place, side, sided, aspect,
      portion, part, component, segment*, subsegmental, focus, foci, point, tip, end, edge, margin, border, surface, outline, contour, silhouette, shadow, caliber, configuration, morphology, shape, structure,
      space, content, material, course, distribution, territory, compartment, quadrant, axis, angle, line, layer, system, origin, junction, jxn, bifurcation, branch, trunk, root, body, bodies, dome, tail, neck of, pole, horn,
      wall, lumen, luminal, mural, parenchym*, cortex, cortical, stroma*, capsule, capsular, sac, fat, fatty, recess, fossa, groove, fold, ring, limit*, upper, lower, mid, middle, anterior, ant, posterior, post, medial, lateral,
      lat, superior, sup, inferior, inf, dorsal, caudal, cephalad, proximal, prox, distal, dist, peripheral*, periph, periphery, superficial, internal, external, ext, inner, outer, common, main, major, great, greater, greatest, largest,
      ipsilateral, opposite, adjacent, adjoin, neighbor, surround, overlie, overlying, underlie, underlying, dependent, transverse, horizontal, vertical, oblique, axial, sagittal, coronal, longitudinal, ascending, descending, asc, desc,
      circumferential, concentric, eccentric, median, focal, focally, diffuse*, generalized, widespread, global, local, localize*, regional, patchy, streaky, streak, linear, curvilinear, band, bandlike, platelike, discoid, hazy, faint, vague,
      confluent, coarse, dense, solid, simple, round, oval, ovoid, crescent*, biconvex, lobulated, circumscribed, demarcated, defined, discrete, distinct, uniform, mixed, short, long, broad, shallow, flat, soft, high, top, base,
      extend, involve, involvement, affect, arise, arising, begin, beginning, continue, continuous, contiguous, run, running, track, course, pass, cross, traverse, reach, span, spanning, enter, terminate, project, lie, lying, sit, sitting, rest on,
      abut, abutting, occupy, occupies, fill, cover, center, based, form, make, made, give, take, cause, produce, result, lead to, contain, hold, stay, become, becomes, occur, occurred, develop, follow, followup, correspond, relate, relative, relation*, account, explain,
      descend, insert, insertion, placed, placement, indwelling, support, definite, obvious, overt, convincing, specific, nonspecific, typical, classic, usual, expected, notable, particular, predominant*, primarily, mainly, mostly, largely, widely, freely, directly, readily, now seen, well, good, adequate, same, similarly,
      patient, clinical*, age, male, female, adult, child, infant, pediatric, neonatal, newborn, compar*, obtain, perform, acquire, correlat*, discuss*, communicat*, notif*, called, telephone, phone, dr, report, signed, dictat*, interpret*, please, describ*, mention, document, consult*, team, physician,
      radiologist, surgeon, surgical, surgically, emergency, evaluat*, assess*, characteriz*, management, immediate*, prompt, need, require, warrant, consider, consideration, helpful, available, dedicated, attention, setting, context, background, etiology, nature, significance, use, test, check, repeat, confirm, treatment, therapy,
      today, yesterday, yest, tonight, night, overnight, morning, ago, last, earlier, previously, recently, current, time, interval, baseline, admission, week, wk, wks, day, month, year, hour, hrs, minute, january, february, march, april, june, july, august, september, october, november, december, jan, feb, apr, jun, jul, aug, sep, oct, nov, dec,
      contrast, technique, technical, quality, portable, supine, upright, erect, decubitus, inspiration, inspiratory, expiration, expiratory, respiratory, breathing, motion, artifact*, rotation, rotated, weighted, flair, stir, dwi, adc, signal, intensity, attenuation, echotexture, echogenicity, color, spectral, delayed, oral, intravenous, gadolinium, hounsfield, tesla,
      enhancement, enhancing, enhanced, enh, uptake, activity, function, alignment, mineralization, differentiation, anatomy, variant, presentation, cephalic, vertex, singleton, bpm, mm, cm, x, incidental, lordosis, fundal, fundus, survey, supply, supplies, supplied, velocity, peak, runoff, dominance, reactive, injection, bolus, tracer, puncture, lvl, "yes", bed, neural, distributed, procedure, echo, ejection, fraction, score, subcentimeter, every, together, simply, purely, alongside, approach, access, number, value, sample, bedside, movement, mode, intracanalicular, infrahyoid, ostial, takeoff, leaflet, cusp, nucleus, nuclei, gutter, sidewall, brim, breech, trimester, inflow, outflow, separately, contralaterally, directed, optimized, hgb, gtt, postpartum, we, do, go, am, pm, ap, iv, ii, vi, hu, mg, ml, cc, us, st, nd, rd, th, pt, wk, mo, yr, hr, gr, po, re, drainage, maintain, little, "off", outside, far, next, even, away, recent, visceral, radiopaque, inlet, bulb, division, element, distant, upstream, terminal, mesial, diastol*, systolic, antegrade, evenly, sharply, intensely, avidly, probe, pressure, situ, ostium, response, hepatopetal, triphasic, anechoic, mobile, annual, adjustment, reconstitut*, knuckle, crural, physiology, socket, island, attempt, successful, text, synthetic, fall, abrupt, abruptly, lace, fist, coil, cloth*, impression, incidentally, active, open, ready, true, primary, dominant, native, intrinsic, oriented, direction]
    pt: [de, do, da, dos, das, em, "no", na, nos, nas, ao, aos, para, por, pelo, ate, desde, sob, sobre, entre, entra, dentro, junto, redor, acima, abaixo, atras, antes, adjacente, vizinho, que, como, seu, sua, ele, mais, menos, pouco, quase, bem, mesmo, cada, todo, algum, dois, duas, tres, quatro, cinco, seis, dez, unico, multiplo, varios,
      sinal, sinais, evidencia*, achado, aspecto, padrao, carater, dimens*, medindo, cerca, tamanho, volume, quantidade, altura, espessura, diametro, extensao, indice, frequencia, nivel, regiao, area, topografia, situa, local, localiza*, posicao, lado, ponta, extremidade, porcao, parte, segment*, terco, componente, foco, traco, faixa, imagem, limite, contorno, calibre, morfologia, forma, estrutura,
      espaco, conteudo, material, trajeto, distribuicao, territorio, plano, loja, leito, origem, juncao, transicao, bifurcacao, ramo, tronco, corpo, base, lobo, polo, parede, luz, parenquima*, cortical, estroma*, capsula*, gordura, adipos*, saco, fossa, sistema, cavidade, interior, presenca, presente, paciente, superior, sup, inferior, inf, anterior, posterior, medio, medial, lateral, proximal, distal, dorsal,
      interno, externo, profundo, superficial, periferi*, comum, principal, ipsilateral, ascendente, descendente, focal, difus*, esparso, simples, solido, homolateral, fundica, dias, horas, doppler, mediano, fino, completo, parcial, inicial, houve, adc, dwi, gestacional, adj, salivar, cava, identifica*, observad*, visto, descrit*, relacao, compar*, avaliacao, comunicad*, equipe, semana, dia, mes, meses, ano, hoje, ontem, atual, tipo, grau, mm, cm, x, contraste, realce, tecnica, artefato, movimentacao, respiratori*, alinhamento, transparencia, ecotextura, ecogenicidade,
      estende, ocupa, preenche, termina, envolve, acomete, inicia, segue, desce, tem, existe, associa, localizado, locado, inespecific*, incidental, pos, acesso, cefalico, bpm, impressao, conclusao, opiniao, uti, ventilacao, mecanica]
